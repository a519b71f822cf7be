// RUN: tfg-opt %s --tfg-consolidate-attrs --tfg-lift-legacy-call | tfg-opt -t pb | tfg-opt -f pb | filecheck %s

// Export states consolidated attributes again, and drops the tag of a call.
// CHECK: name("shaped") {T = f32, _output_shapes = [#tf_type.shape<2>]}
// CHECK: name("if") {Tcond = i1, Tin = [f32], Tout = [f32],
// CHECK: name("call") :
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %shaped, %shaped_ctl = Abs(%x) name("shaped") {T = f32, _output_shapes = [#tf_type.shape<2>]} : (tensor<*xf32>) -> (tensor<*xf32>)
  %if, %if_ctl = If(%p, %x) name("if") {Tcond = i1, Tin = [f32], Tout = [f32], then_branch = #tf_type.func<@f, {}>, else_branch = #tf_type.func<@f, {}>} : (tensor<*xi1>, tensor<*xf32>) -> (tensor<*xf32>)
  %call, %call_ctl = f(%shaped) name("call") : (tensor<*xf32>) -> (tensor<*xf32>)
}
tfg.func @f(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  %negated, %negated_ctl = Neg(%a) name("negated") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  return(%negated) : tensor<*xf32>
}
