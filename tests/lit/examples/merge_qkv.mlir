// RUN: tfg-opt %s --split-input-file --load %examples/merge_qkv.py --fetches out -p tfg-apply-rules | filecheck %s

// Three products of one value become one product and a Split.

// CHECK-LABEL: tfg.graph
// CHECK-NOT: MatMul(
// CHECK: tensor<2x3xf32>
// CHECK-NEXT: = MatMul(
// CHECK-NOT: MatMul(
// CHECK: = Split({{.*}} num_split = 3
// CHECK-NOT: MatMul(
// CHECK: name("out")
!t = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %x, %x_c = Placeholder name("x") {dtype = f32} : () -> (!t)
  %wq, %wq_c = Const name("wq") {dtype = f32, value = dense<[[1.0], [2.0]]> : tensor<2x1xf32>} : () -> (!t)
  %wk, %wk_c = Const name("wk") {dtype = f32, value = dense<[[3.0], [4.0]]> : tensor<2x1xf32>} : () -> (!t)
  %wv, %wv_c = Const name("wv") {dtype = f32, value = dense<[[5.0], [6.0]]> : tensor<2x1xf32>} : () -> (!t)
  %q, %q_c = MatMul(%x, %wq) name("q") {T = f32} : (!t, !t) -> (!t)
  %k, %k_c = MatMul(%x, %wk) name("k") {T = f32} : (!t, !t) -> (!t)
  %v, %v_c = MatMul(%x, %wv) name("v") {T = f32} : (!t, !t) -> (!t)
  %scores, %scores_c = Sub(%q, %k) name("scores") {T = f32} : (!t, !t) -> (!t)
  %out, %out_c = Mul(%scores, %v) name("out") {T = f32} : (!t, !t) -> (!t)
}

// -----

// The weights are transposed, so their last axis is the one that is summed over.

// CHECK-LABEL: tfg.graph
// CHECK-NOT: Split
// CHECK: name("out")
!t = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %x, %x_c = Placeholder name("x") {dtype = f32} : () -> (!t)
  %wq, %wq_c = Const name("wq") {dtype = f32, value = dense<[[1.0], [2.0]]> : tensor<2x1xf32>} : () -> (!t)
  %wk, %wk_c = Const name("wk") {dtype = f32, value = dense<[[3.0], [4.0]]> : tensor<2x1xf32>} : () -> (!t)
  %wv, %wv_c = Const name("wv") {dtype = f32, value = dense<[[5.0], [6.0]]> : tensor<2x1xf32>} : () -> (!t)
  %q, %q_c = MatMul(%x, %wq) name("q") {T = f32, transpose_b = true} : (!t, !t) -> (!t)
  %k, %k_c = MatMul(%x, %wk) name("k") {T = f32, transpose_b = true} : (!t, !t) -> (!t)
  %v, %v_c = MatMul(%x, %wv) name("v") {T = f32, transpose_b = true} : (!t, !t) -> (!t)
  %scores, %scores_c = Sub(%q, %k) name("scores") {T = f32} : (!t, !t) -> (!t)
  %out, %out_c = Mul(%scores, %v) name("out") {T = f32} : (!t, !t) -> (!t)
}

// -----

// One product is wider, so an even split would not give it back.

// CHECK-LABEL: tfg.graph
// CHECK-NOT: Split
// CHECK: name("out")
!t = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %x, %x_c = Placeholder name("x") {dtype = f32} : () -> (!t)
  %wq, %wq_c = Const name("wq") {dtype = f32, value = dense<[[1.0], [2.0]]> : tensor<2x1xf32>} : () -> (!t)
  %wk, %wk_c = Const name("wk") {dtype = f32, value = dense<[[3.0], [4.0]]> : tensor<2x1xf32>} : () -> (!t)
  %wv, %wv_c = Const name("wv") {dtype = f32, value = dense<[[5.0, 6.0], [7.0, 8.0]]> : tensor<2x2xf32>} : () -> (!t)
  %q, %q_c = MatMul(%x, %wq) name("q") {T = f32} : (!t, !t) -> (!t)
  %k, %k_c = MatMul(%x, %wk) name("k") {T = f32} : (!t, !t) -> (!t)
  %v, %v_c = MatMul(%x, %wv) name("v") {T = f32} : (!t, !t) -> (!t)
  %scores, %scores_c = Sub(%q, %k) name("scores") {T = f32} : (!t, !t) -> (!t)
  %out, %out_c = Mul(%scores, %v) name("out") {T = f32} : (!t, !t) -> (!t)
}

// -----

// The values come from another input, as in cross-attention.

// CHECK-LABEL: tfg.graph
// CHECK-NOT: Split
// CHECK: name("out")
!t = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %x, %x_c = Placeholder name("x") {dtype = f32} : () -> (!t)
  %y, %y_c = Placeholder name("y") {dtype = f32} : () -> (!t)
  %wq, %wq_c = Const name("wq") {dtype = f32, value = dense<[[1.0], [2.0]]> : tensor<2x1xf32>} : () -> (!t)
  %wk, %wk_c = Const name("wk") {dtype = f32, value = dense<[[3.0], [4.0]]> : tensor<2x1xf32>} : () -> (!t)
  %wv, %wv_c = Const name("wv") {dtype = f32, value = dense<[[5.0], [6.0]]> : tensor<2x1xf32>} : () -> (!t)
  %q, %q_c = MatMul(%x, %wq) name("q") {T = f32} : (!t, !t) -> (!t)
  %k, %k_c = MatMul(%x, %wk) name("k") {T = f32} : (!t, !t) -> (!t)
  %v, %v_c = MatMul(%y, %wv) name("v") {T = f32} : (!t, !t) -> (!t)
  %scores, %scores_c = Sub(%q, %k) name("scores") {T = f32} : (!t, !t) -> (!t)
  %out, %out_c = Mul(%scores, %v) name("out") {T = f32} : (!t, !t) -> (!t)
}
