; A ferry carries one car at a time between ports.
;   forestep eval examples/ferry --strategy bfs:evaluator=reward,bfs:evaluator=random
(define (domain ferry)
  (:requirements :strips :typing :negative-preconditions :equality)
  (:types car port)
  (:predicates (ferry-at ?p - port) (car-at ?c - car ?p - port) (aboard ?c - car) (full))
  (:action sail
    :parameters (?from - port ?to - port)
    :precondition (and (ferry-at ?from) (not (= ?from ?to)))
    :effect (and (ferry-at ?to) (not (ferry-at ?from))))
  (:action board
    :parameters (?c - car ?p - port)
    :precondition (and (car-at ?c ?p) (ferry-at ?p) (not (full)))
    :effect (and (aboard ?c) (full) (not (car-at ?c ?p))))
  (:action leave
    :parameters (?c - car ?p - port)
    :precondition (and (aboard ?c) (ferry-at ?p))
    :effect (and (car-at ?c ?p) (not (aboard ?c)) (not (full)))))
