(define (problem swap) (:domain ferry)
  (:objects van taxi - car north south island - port)
  (:init (ferry-at island) (car-at van north) (car-at taxi south))
  (:goal (and (car-at van south) (car-at taxi north))))
