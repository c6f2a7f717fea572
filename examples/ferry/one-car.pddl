(define (problem one-car) (:domain ferry)
  (:objects van - car north south - port)
  (:init (ferry-at south) (car-at van north))
  (:goal (car-at van south)))
