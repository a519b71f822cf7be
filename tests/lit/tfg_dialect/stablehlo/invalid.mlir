// RUN: tfg-opt %s --split-input-file --verify-diagnostics | filecheck %s

// CHECK: the operands tensor<2xf32> and tensor<3xf32> differ in type
func.func @f(%a: tensor<2xf32>, %b: tensor<3xf32>) {
  %r = stablehlo.add %a, %b : (tensor<2xf32>, tensor<3xf32>) -> tensor<2xf32>
  func.return
}

// -----

// CHECK: stablehlo.tanh does not accept int32
func.func @f(%a: tensor<2xi32>) {
  %r = stablehlo.tanh %a : tensor<2xi32>
  func.return
}

// -----

// CHECK: its results must be (tensor<2xf32>), not (tensor<2xf64>)
func.func @f(%a: tensor<2xf32>) {
  %r = stablehlo.abs %a : (tensor<2xf32>) -> tensor<2xf64>
  func.return
}

// -----

// CHECK: tensor<?xf32> has an unknown size
func.func @f(%a: tensor<?xf32>) {
  %r = stablehlo.abs %a : tensor<?xf32>
  func.return
}

// -----

// CHECK: tensor<2xf32> cannot be reshaped to [3]
func.func @f(%a: tensor<2xf32>) {
  %r = stablehlo.reshape %a : (tensor<2xf32>) -> tensor<3xf32>
  func.return
}

// -----

// CHECK: [0, 0] are not distinct axes of a tensor of rank 2
func.func @f(%a: tensor<2x2xf32>) {
  %r = "stablehlo.transpose"(%a) <{permutation = array<i64: 0, 0>}> : (tensor<2x2xf32>) -> tensor<2x2xf32>
  func.return
}

// -----

// CHECK: 0:3:1 is not a valid slice of an axis of size 2
func.func @f(%a: tensor<2xf32>) {
  %r = "stablehlo.slice"(%a) <{start_indices = array<i64: 0>, limit_indices = array<i64: 3>, strides = array<i64: 1>}> : (tensor<2xf32>) -> tensor<3xf32>
  func.return
}

// -----

// CHECK: axes [1] of tensor<2x3xf32> do not match axes [0] of tensor<2x3xf32>
func.func @f(%a: tensor<2x3xf32>) {
  %r = "stablehlo.dot_general"(%a, %a) <{dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>}> : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  func.return
}

// -----

// CHECK: its results must be (tensor<1x2x1xf32>), not (tensor<1x4x1xf32>)
func.func @f(%a: tensor<1x4x1xf32>, %k: tensor<3x1x1xf32>) {
  %r = "stablehlo.convolution"(%a, %k) <{dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>, feature_group_count = 1 : i64, batch_group_count = 1 : i64}> : (tensor<1x4x1xf32>, tensor<3x1x1xf32>) -> tensor<1x4x1xf32>
  func.return
}

// -----

// CHECK: a region must end with a stablehlo.return of (tensor<i1>)
func.func @f(%a: tensor<i32>) {
  %r = "stablehlo.while"(%a) ({
  ^bb0(%i: tensor<i32>):
    stablehlo.return %i : tensor<i32>
  }, {
  ^bb0(%j: tensor<i32>):
    stablehlo.return %j : tensor<i32>
  }) : (tensor<i32>) -> tensor<i32>
  func.return
}
