// RUN: tfg-opt %s | tfg-opt | filecheck %s
// RUN: tfg-opt %s --print-op-generic | tfg-opt | filecheck %s
// RUN: tfg-opt %s -t pb | tfg-opt -f pb | filecheck %s --check-prefix EXPORTED

// CHECK: IfRegion %Placeholder then {
// CHECK: } else {
// CHECK: StatelessCaseRegion %[[N:\w+]] [%{{.*}}] {
// CHECK: }, {
// CHECK: ForRegion(%{{.*}}) from %[[N]] to %[[N]] by %[[N]] {
// CHECK: WhileRegion(%[[N]], %{{.*}}) {
// CHECK: condition %Less : tensor<*xi1> (%{{.*}}) : tensor<*xi32>, tensor<*xf32>
// CHECK: } do {
// EXPORTED: = If(
// EXPORTED: = StatelessCase(
// EXPORTED: = For(
// EXPORTED: = While({{.*}}T = [i32, f32, i32, f32]
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %n, %n_ctl = Placeholder name("n") {dtype = i32} : () -> (tensor<*xi32>)
  %r, %r_ctl = IfRegion %p then {
    %t, %t_ctl = Neg(%x) name("t") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    yield(%t) : tensor<*xf32>
  } else {
    yield(%x) : tensor<*xf32>
  } {_mlir_name = "if"} : (tensor<*xi1>) -> tensor<*xf32>
  %k, %k_ctl = StatelessCaseRegion %n [%r_ctl] {
    yield(%r) : tensor<*xf32>
  }, {
    yield(%x) : tensor<*xf32>
  } : (tensor<*xi32>) -> tensor<*xf32>
  %f, %f_ctl = ForRegion(%k) from %n to %n by %n {
  ^bb0(%i: tensor<*xi32>, %v: tensor<*xf32>, %i_ctl: !tf_type.control, %v_ctl: !tf_type.control):
    yield(%v) : tensor<*xf32>
  } : (tensor<*xi32>, tensor<*xi32>, tensor<*xi32>, tensor<*xf32>) -> (tensor<*xf32>)
  %w:2, %w_ctl = WhileRegion(%n, %x) {
  ^bb0(%i: tensor<*xi32>, %v: tensor<*xf32>, %i_ctl: !tf_type.control, %v_ctl: !tf_type.control):
    %go, %c1 = Less(%i, %n) name("go") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi1>)
    condition %go : tensor<*xi1> (%i, %v) : tensor<*xi32>, tensor<*xf32>
  } do {
  ^bb0(%i: tensor<*xi32>, %v: tensor<*xf32>, %i_ctl: !tf_type.control, %v_ctl: !tf_type.control):
    %i2, %c2 = AddV2(%i, %i) name("next") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %m, %c3 = MatMul(%x, %x) name("product") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %v2, %c4 = Mul(%v, %m) name("step") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    yield(%i2, %v2) : tensor<*xi32>, tensor<*xf32>
  } {_mlir_name = "loop", parallel_iterations = 10} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xi32>, tensor<*xf32>)
  %out, %out_ctl = Neg(%w#1) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}
