; A robot that waters beds from a tank, which lasts for one bed.
(define (domain greenhouse)
  (:requirements :typing :durative-actions)
  (:types robot spot - object bed - spot)
  (:predicates (robot-at ?r - robot ?s - spot) (path ?from ?to - spot) (tap-at ?s - spot)
               (tank-full ?r - robot) (watered ?b - bed))

  (:durative-action drive
    :parameters (?r - robot ?from ?to - spot)
    :duration (= ?duration 8)
    :condition (and (at start (robot-at ?r ?from)) (over all (path ?from ?to)))
    :effect (and (at start (not (robot-at ?r ?from))) (at end (robot-at ?r ?to))))

  (:durative-action fill
    :parameters (?r - robot ?s - spot)
    :duration (= ?duration 20)
    :condition (and (at start (tap-at ?s)) (over all (robot-at ?r ?s)))
    :effect (at end (tank-full ?r)))

  (:durative-action water
    :parameters (?r - robot ?b - bed)
    :duration (= ?duration 15)
    :condition (and (at start (tank-full ?r)) (over all (robot-at ?r ?b)))
    :effect (and (at start (not (tank-full ?r))) (at end (watered ?b)))))
