// RUN: tfg-opt %s --split-input-file -p tfg-fuse-composites | filecheck %s

!x = tensor<?x2xf32>
!m = tensor<?x1xf32>

// In a region. The missing scale becomes ones at the start of the function, and unused constants go.
// CHECK-LABEL: tfg.func @in_region
// CHECK-NOT: i32
// CHECK: Const name("y/scale") {{.*}} dense<1.000000e+00> : tensor<2xf32>
// CHECK-NEXT: IfRegion
// CHECK-NEXT: _RmsNorm(%x, %Const) name("y") {T = f32, axis = 1 : i64, epsilon = 0.000000e+00 : f32} : ({{.*}}) -> (tensor<?x2xf32>)
// CHECK-NEXT: yield(%_RmsNorm)
tfg.func @in_region(%x: !x {tfg.name = "x"}, %p: tensor<i1> {tfg.name = "p"}) -> (!x {tfg.name = "r"}) {
  %axis, %c0 = Const name("axis") {dtype = i32, value = dense<-1> : tensor<i32>} : () -> (tensor<i32>)
  %r, %c1 = StatelessIfRegion %p then {
    %s, %c2 = Square(%x) name("s") {T = f32} : (!x) -> (!x)
    %m, %c3 = Mean(%s, %axis) name("m") {T = f32, keep_dims = true} : (!x, tensor<i32>) -> (!m)
    %q, %c4 = Rsqrt(%m) name("q") {T = f32} : (!m) -> (!m)
    %y, %c5 = Mul(%q, %x) name("y") {T = f32} : (!m, !x) -> (!x)
    yield(%y) : !x
  } else {
    yield(%x) : !x
  } {_mlir_name = "if"} : (tensor<i1>) -> (!x)
  return(%r) : !x
}

// -----

!f = tensor<*xf32>

// An activation needs no shapes, so it is found in a graph too. The new node takes the name of the last.
// CHECK-LABEL: name("in_graph")
// CHECK-NEXT: _Mish(%Placeholder) name("y")
// CHECK-NEXT: }
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %x, %c0 = Placeholder name("in_graph") {dtype = f32} : () -> (!f)
  %s, %c1 = Softplus(%x) name("s") {T = f32} : (!f) -> (!f)
  %t, %c2 = Tanh(%s) name("t") {T = f32} : (!f) -> (!f)
  %y, %c3 = Mul(%x, %t) name("y") {T = f32} : (!f, !f) -> (!f)
}

// -----

!f = tensor<*xf32>

// A formula stays if an inner value is a result too, or if an inner step waits for something.
// CHECK-LABEL: tfg.func @stays
// CHECK-NOT: _Mish
tfg.func @stays(%x: !f {tfg.name = "x"}, %z: !f {tfg.name = "z"}) -> (!f {tfg.name = "y"}, !f {tfg.name = "t"}, !f {tfg.name = "w"}) {
  %s, %c0 = Softplus(%x) name("s") {T = f32} : (!f) -> (!f)
  %t, %c1 = Tanh(%s) name("t") {T = f32} : (!f) -> (!f)
  %y, %c2 = Mul(%x, %t) name("y") {T = f32} : (!f, !f) -> (!f)
  %u, %c3 = Softplus(%z) [%c2] name("u") {T = f32} : (!f) -> (!f)
  %v, %c4 = Tanh(%u) name("v") {T = f32} : (!f) -> (!f)
  %w, %c5 = Mul(%z, %v) name("w") {T = f32} : (!f, !f) -> (!f)
  return(%y, %t, %w) : !f, !f, !f
}

// -----

// The project's own ops are read like any other.
// CHECK-LABEL: tfg.func @own
// CHECK: _Gelu(%x) name("y") {T = f32, approximate = true}
tfg.func @own(%x: tensor<2xf32> {tfg.name = "x"}) -> (tensor<2xf32> {tfg.name = "y"}) {
  %y, %c0 = _Gelu(%x) name("y") {T = f32, approximate = true} : (tensor<2xf32>) -> (tensor<2xf32>)
  return(%y) : tensor<2xf32>
}
