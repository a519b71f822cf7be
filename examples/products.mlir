// y = a * b + c * a
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %a, %a_done = Placeholder name("a") {dtype = f32, shape = #tf_type.shape<4>} : () -> (!f)
  %b, %b_done = Placeholder name("b") {dtype = f32, shape = #tf_type.shape<4>} : () -> (!f)
  %c, %c_done = Placeholder name("c") {dtype = f32, shape = #tf_type.shape<4>} : () -> (!f)
  %ab, %ab_done = Mul(%a, %b) name("ab") {T = f32} : (!f, !f) -> (!f)
  %ca, %ca_done = Mul(%c, %a) name("ca") {T = f32} : (!f, !f) -> (!f)
  %y, %y_done = AddV2(%ab, %ca) name("y") {T = f32} : (!f, !f) -> (!f)
}
