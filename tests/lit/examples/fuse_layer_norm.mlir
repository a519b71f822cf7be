// RUN: tfg-opt %s --split-input-file --load %examples/fuse_layer_norm.py -p tfg-apply-rules | filecheck %s

// The attributes come from the constants. Operands may be in either order, and a sum may be the older Add.

// CHECK-LABEL: tfg.graph
// CHECK-NEXT: %[[X:[^,]*]], {{.*}} name("x")
// CHECK-NEXT: %[[GAMMA:[^,]*]], {{.*}} name("gamma")
// CHECK-NEXT: %[[BETA:[^,]*]], {{.*}} name("beta")
// CHECK-NEXT: LayerNorm(%[[X]], %[[GAMMA]], %[[BETA]]) name("out") {T = f32, axes = [1], epsilon = 1.250000e-01 : f32}
// CHECK-NEXT: }
!t = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %x, %x_c = Placeholder name("x") {dtype = f32} : () -> (!t)
  %gamma, %gamma_c = Placeholder name("gamma") {dtype = f32} : () -> (!t)
  %beta, %beta_c = Placeholder name("beta") {dtype = f32} : () -> (!t)
  %axes, %axes_c = Const name("axes") {dtype = i32, value = dense<[1]> : tensor<1xi32>} : () -> (!i)
  %zero, %zero_c = Const name("zero") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (!t)
  %epsilon, %epsilon_c = Const name("epsilon") {dtype = f32, value = dense<0.125> : tensor<f32>} : () -> (!t)
  %mean, %mean_c = Mean(%x, %axes) name("mean") {T = f32, Tidx = i32, keep_dims = true} : (!t, !i) -> (!t)
  %centered, %centered_c = Sub(%x, %mean) name("centered") {T = f32} : (!t, !t) -> (!t)
  %squares, %squares_c = Square(%centered) name("squares") {T = f32} : (!t) -> (!t)
  %moment, %moment_c = Mean(%squares, %axes) name("moment") {T = f32, Tidx = i32, keep_dims = true} : (!t, !i) -> (!t)
  %drift, %drift_c = Mean(%centered, %axes) name("drift") {T = f32, Tidx = i32, keep_dims = true} : (!t, !i) -> (!t)
  %correction, %correction_c = Square(%drift) name("correction") {T = f32} : (!t) -> (!t)
  %corrected, %corrected_c = Sub(%moment, %correction) name("corrected") {T = f32} : (!t, !t) -> (!t)
  %variance, %variance_c = Maximum(%corrected, %zero) name("variance") {T = f32} : (!t, !t) -> (!t)
  %padded, %padded_c = Add(%epsilon, %variance) name("padded") {T = f32} : (!t, !t) -> (!t)
  %inverse, %inverse_c = Rsqrt(%padded) name("inverse") {T = f32} : (!t) -> (!t)
  %factor, %factor_c = Mul(%gamma, %inverse) name("factor") {T = f32} : (!t, !t) -> (!t)
  %scaled, %scaled_c = Mul(%centered, %factor) name("scaled") {T = f32} : (!t, !t) -> (!t)
  %out, %out_c = AddV2(%scaled, %beta) name("out") {T = f32} : (!t, !t) -> (!t)
}

// -----

// The variance is taken along another axis than the mean.

// CHECK-LABEL: tfg.graph
// CHECK-NOT: LayerNorm
// CHECK: AddV2({{.*}}) name("out")
!t = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %x, %x_c = Placeholder name("x") {dtype = f32} : () -> (!t)
  %gamma, %gamma_c = Placeholder name("gamma") {dtype = f32} : () -> (!t)
  %beta, %beta_c = Placeholder name("beta") {dtype = f32} : () -> (!t)
  %axes, %axes_c = Const name("axes") {dtype = i32, value = dense<[1]> : tensor<1xi32>} : () -> (!i)
  %other_axes, %other_axes_c = Const name("other_axes") {dtype = i32, value = dense<[0]> : tensor<1xi32>} : () -> (!i)
  %zero, %zero_c = Const name("zero") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (!t)
  %epsilon, %epsilon_c = Const name("epsilon") {dtype = f32, value = dense<0.125> : tensor<f32>} : () -> (!t)
  %mean, %mean_c = Mean(%x, %axes) name("mean") {T = f32, Tidx = i32, keep_dims = true} : (!t, !i) -> (!t)
  %centered, %centered_c = Sub(%x, %mean) name("centered") {T = f32} : (!t, !t) -> (!t)
  %squares, %squares_c = Square(%centered) name("squares") {T = f32} : (!t) -> (!t)
  %moment, %moment_c = Mean(%squares, %other_axes) name("moment") {T = f32, Tidx = i32, keep_dims = true} : (!t, !i) -> (!t)
  %drift, %drift_c = Mean(%centered, %axes) name("drift") {T = f32, Tidx = i32, keep_dims = true} : (!t, !i) -> (!t)
  %correction, %correction_c = Square(%drift) name("correction") {T = f32} : (!t) -> (!t)
  %corrected, %corrected_c = Sub(%moment, %correction) name("corrected") {T = f32} : (!t, !t) -> (!t)
  %variance, %variance_c = Maximum(%corrected, %zero) name("variance") {T = f32} : (!t, !t) -> (!t)
  %padded, %padded_c = Add(%epsilon, %variance) name("padded") {T = f32} : (!t, !t) -> (!t)
  %inverse, %inverse_c = Rsqrt(%padded) name("inverse") {T = f32} : (!t) -> (!t)
  %factor, %factor_c = Mul(%gamma, %inverse) name("factor") {T = f32} : (!t, !t) -> (!t)
  %scaled, %scaled_c = Mul(%centered, %factor) name("scaled") {T = f32} : (!t, !t) -> (!t)
  %out, %out_c = AddV2(%scaled, %beta) name("out") {T = f32} : (!t, !t) -> (!t)
}

// -----

// Something else needs the variance, which would be computed twice.

// CHECK-LABEL: tfg.graph
// CHECK-NOT: LayerNorm
// CHECK: AddV2({{.*}}) name("out")
!t = tensor<*xf32>
!i = tensor<*xi32>
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %x, %x_c = Placeholder name("x") {dtype = f32} : () -> (!t)
  %gamma, %gamma_c = Placeholder name("gamma") {dtype = f32} : () -> (!t)
  %beta, %beta_c = Placeholder name("beta") {dtype = f32} : () -> (!t)
  %axes, %axes_c = Const name("axes") {dtype = i32, value = dense<[1]> : tensor<1xi32>} : () -> (!i)
  %zero, %zero_c = Const name("zero") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (!t)
  %epsilon, %epsilon_c = Const name("epsilon") {dtype = f32, value = dense<0.125> : tensor<f32>} : () -> (!t)
  %mean, %mean_c = Mean(%x, %axes) name("mean") {T = f32, Tidx = i32, keep_dims = true} : (!t, !i) -> (!t)
  %centered, %centered_c = Sub(%x, %mean) name("centered") {T = f32} : (!t, !t) -> (!t)
  %squares, %squares_c = Square(%centered) name("squares") {T = f32} : (!t) -> (!t)
  %moment, %moment_c = Mean(%squares, %axes) name("moment") {T = f32, Tidx = i32, keep_dims = true} : (!t, !i) -> (!t)
  %drift, %drift_c = Mean(%centered, %axes) name("drift") {T = f32, Tidx = i32, keep_dims = true} : (!t, !i) -> (!t)
  %correction, %correction_c = Square(%drift) name("correction") {T = f32} : (!t) -> (!t)
  %corrected, %corrected_c = Sub(%moment, %correction) name("corrected") {T = f32} : (!t, !t) -> (!t)
  %variance, %variance_c = Maximum(%corrected, %zero) name("variance") {T = f32} : (!t, !t) -> (!t)
  %padded, %padded_c = Add(%epsilon, %variance) name("padded") {T = f32} : (!t, !t) -> (!t)
  %inverse, %inverse_c = Rsqrt(%padded) name("inverse") {T = f32} : (!t) -> (!t)
  %factor, %factor_c = Mul(%gamma, %inverse) name("factor") {T = f32} : (!t, !t) -> (!t)
  %scaled, %scaled_c = Mul(%centered, %factor) name("scaled") {T = f32} : (!t, !t) -> (!t)
  %out, %out_c = AddV2(%scaled, %beta) name("out") {T = f32} : (!t, !t) -> (!t)
  %deviation, %deviation_c = Sqrt(%variance) name("deviation") {T = f32} : (!t) -> (!t)
}
