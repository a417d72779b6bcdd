(declare-const x Int)
(declare-const p Bool)
(assert (= (* 2 x) (ite p 1 3)))
(check-sat)
