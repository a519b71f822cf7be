// RUN: tfg-opt %s --split-input-file -p tfg-decompose 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=REMARK < %t

!f = tensor<*xf32>

// The last step takes the name. All get the device and the colocation, and the first waits as the node did.
// CHECK-LABEL: producer = 1001,
// CHECK: Sub(%Placeholder, %Placeholder_0) [%{{.*}}] device("/CPU:0") name("d/Sub") {T = f32, _class = ["loc:@x"]}
// CHECK-NEXT: %Square, %[[DONE:.*]] = Square(%Sub) {{.*}}device("/CPU:0") name("d") {T = f32, _class = ["loc:@x"]}
// CHECK-NEXT: NoOp [%[[DONE]]] name("after")
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32} : () -> (!f)
  %y, %c1 = Placeholder name("y") {dtype = f32} : () -> (!f)
  %before = NoOp name("before")
  %d, %c2 = SquaredDifference(%x, %y) [%before] device("/CPU:0") name("d") {T = f32, _class = ["loc:@x"], _output_shapes = [#tf_type.shape<2>]} : (!f, !f) -> (!f)
  %after = NoOp [%c2] name("after")
}

// -----

!f = tensor<*xf32>

// The attributes choose the steps.
// CHECK-LABEL: producer = 1002,
// CHECK: MatMul(%Placeholder, %Placeholder) name("m/MatMul") {T = f32, transpose_a = false, transpose_b = true}
// CHECK-NEXT: BiasAdd(%MatMul, %Placeholder_0) name("m/BiasAdd")
// CHECK-NEXT: LeakyRelu(%BiasAdd) name("m") {T = f32, alpha = 5.000000e-01 : f32}
tfg.graph #tf_type.version<producer = 1002, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32} : () -> (!f)
  %b, %c1 = Placeholder name("b") {dtype = f32} : () -> (!f)
  %m, %c2 = _FusedMatMul(%x, %x, %b) name("m") {T = f32, num_args = 1, transpose_b = true, fused_ops = ["BiasAdd", "LeakyRelu"], leakyrelu_alpha = 0.5 : f32} : (!f, !f, !f) -> (!f)
}

// -----

!f = tensor<*xf32>

// In a branch, a constant is anchored, and a step that takes only live inputs waits for the branch.
// CHECK-LABEL: producer = 1003,
// CHECK: %[[TAKEN:[^ ]*]] = Identity(%Switch#1) name("switch/output_1")
// CHECK: Const [%[[TAKEN]]] name("s/Const")
// CHECK: MatMul(%Placeholder, %Placeholder) [%[[TAKEN]]] name("m/MatMul")
// CHECK-NEXT: BiasAdd(%MatMul, %Switch#1) name("m")
tfg.graph #tf_type.version<producer = 1003, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32} : () -> (!f)
  %p, %c1 = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %no, %yes, %c2 = Switch(%x, %p) name("switch") {T = f32} : (!f, tensor<*xi1>) -> (!f, !f)
  %s, %c3 = Softsign(%yes) name("s") {T = f32} : (!f) -> (!f)
  %m, %c4 = _FusedMatMul(%x, %x, %yes) name("m") {T = f32, num_args = 1, fused_ops = ["BiasAdd"]} : (!f, !f, !f) -> (!f)
}

// -----

!f = tensor<*xf32>

// In a function, and in a region that captures its input.
// CHECK-LABEL: tfg.func @in_region
// CHECK: IfRegion
// CHECK-NEXT: Sub(%x, %x) name("inner/Sub")
// CHECK-NEXT: Square(%{{.*}}) name("inner")
// CHECK: BiasAdd(%{{.*}}, %x) name("outer")
tfg.func @in_region(%x: !f {tfg.name = "x"}, %p: tensor<*xi1> {tfg.name = "p"}) -> (!f {tfg.name = "r"}) {
  %r, %c0 = StatelessIfRegion %p then {
    %d, %c1 = SquaredDifference(%x, %x) name("inner") {T = f32} : (!f, !f) -> (!f)
    yield(%d) : !f
  } else {
    yield(%x) : !f
  } {_mlir_name = "if"} : (tensor<*xi1>) -> (!f)
  %b, %c2 = BiasAddV1(%r, %x) name("outer") {T = f32} : (!f, !f) -> (!f)
  return(%b) : !f
}

// -----

!f = tensor<*xf32>

// A fusion that the decomposition does not know stays, and so does a node that asks for a kernel by name.
// CHECK-LABEL: producer = 1005,
// CHECK: _FusedMatMul({{.*}}) name("gelu")
// CHECK-NEXT: Softsign({{.*}}) name("labelled")
// REMARK: node 'gelu' (_FusedMatMul): not decomposed: the fusion ['BiasAdd', 'GeluExact'] is not implemented
// REMARK: node 'labelled' (Softsign): not decomposed: its attribute '_kernel' selects a particular kernel
tfg.graph #tf_type.version<producer = 1005, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32} : () -> (!f)
  %m, %c1 = _FusedMatMul(%x, %x, %x) name("gelu") {T = f32, num_args = 1, fused_ops = ["BiasAdd", "GeluExact"]} : (!f, !f, !f) -> (!f)
  %s, %c2 = Softsign(%x) name("labelled") {T = f32, _kernel = "mine"} : (!f) -> (!f)
}

// -----

!f = tensor<*xf32>

// The steps would read a reference variable twice, and might see two values.
// CHECK-LABEL: producer = 1006,
// CHECK: Softsign(%VariableV2) name("s")
// REMARK: node 's' (Softsign): not decomposed: it has side effects, or reads a buffer
tfg.graph #tf_type.version<producer = 1006, min_consumer = 0> {
  %v, %c0 = VariableV2 name("v") {dtype = f32, shape = #tf_type.shape<2>} : () -> (!f)
  %s, %c1 = Softsign(%v) name("s") {T = f32} : (!f) -> (!f)
}

// -----

// A generic function does not know its types.
// CHECK-LABEL: tfg.func generic @any_type
// CHECK: Softsign(
tfg.func generic @any_type(%x: !tf_type.tensor {tfg.name = "x", tfg.type_attr = "T"}) -> (!tf_type.tensor {tfg.name = "r", tfg.type_attr = "T"}) attributes {tfg.func_attrs = {T = {function_type = "type"}}} {
  %s, %c0 = Softsign(%x) name("s") {T = #tf_type.placeholder<"T">} : (!tf_type.tensor) -> (!tf_type.tensor)
  %r = get_result(%s) "activations" : 0
  return(%r) : !tf_type.tensor
}
