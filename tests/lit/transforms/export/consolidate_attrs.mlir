// RUN: tfg-opt %s --split-input-file --tfg-consolidate-attrs | filecheck %s
// RUN: tfg-opt %s --split-input-file --tfg-consolidate-attrs --tfg-lift-legacy-call --tfg-cse | filecheck %s

// A shape moves into the result's type.
// CHECK-LABEL: producer = 101,
// CHECK: name("shaped") {T = f32, tfg.regenerate_output_shapes} : (tensor<*xf32>) -> (tensor<2xf32>)
tfg.graph #tf_type.version<producer = 101, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %shaped, %shaped_ctl = Abs(%x) name("shaped") {T = f32, _output_shapes = [#tf_type.shape<2>]} : (tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// An If loses the attributes that repeat its types.
// CHECK-LABEL: producer = 102,
// CHECK: name("if") {else_branch
tfg.graph #tf_type.version<producer = 102, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %if, %if_ctl = If(%p, %x) name("if") {Tcond = i1, Tin = [f32], Tout = [f32], then_branch = #tf_type.func<@f, {}>, else_branch = #tf_type.func<@f, {}>} : (tensor<*xi1>, tensor<*xf32>) -> (tensor<*xf32>)
}
tfg.func @f(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  %negated, %negated_ctl = Neg(%a) name("negated") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  return(%negated) : tensor<*xf32>
}

// -----

// Another op keeps its T, and a result without a stated shape its type.
// CHECK-LABEL: producer = 103,
// CHECK: name("plain") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
tfg.graph #tf_type.version<producer = 103, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %plain, %plain_ctl = Abs(%x) name("plain") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}
