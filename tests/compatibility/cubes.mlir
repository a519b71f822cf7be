// Computes -x^3 in a branch, and its derivative.
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<3>} : () -> (!f)
  %p, %p_ctl = Const name("p") {dtype = i1, value = dense<true> : tensor<i1>} : () -> (tensor<*xi1>)
  %y, %y_ctl = StatelessIf(%p, %x) name("y") {Tcond = i1, Tin = [f32], Tout = [f32], then_branch = #tf_type.func<@f, {}>, else_branch = #tf_type.func<@f, {}>} : (tensor<*xi1>, !f) -> (!f)
  %dy, %dy_ctl = OnesLike(%x) name("dy") {T = f32} : (!f) -> (!f)
  %dx, %dx_ctl = SymbolicGradient(%x, %dy) name("dx") {Tin = [f32, f32], Tout = [f32], f = #tf_type.func<@f, {}>} : (!f, !f) -> (!f)
}
tfg.func @f(%a: !f {tfg.name = "a"}) -> (!f {tfg.name = "r"}) {
  %square, %square_ctl = Square(%a) name("square") {T = f32} : (!f) -> (!f)
  %cube, %cube_ctl = Mul(%a, %square) name("cube") {T = f32} : (!f, !f) -> (!f)
  %minus, %minus_ctl = Neg(%cube) name("minus") {T = f32} : (!f) -> (!f)
  return(%minus) : !f
}
