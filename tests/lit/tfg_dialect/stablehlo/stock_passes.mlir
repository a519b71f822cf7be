// RUN: tfg-opt %s -p cse,dce | filecheck %s --check-prefix=CSE
// RUN: tfg-opt %s -p canonicalize | filecheck %s --check-prefix=CANONICAL
// RUN: xdsl-opt %s -p canonicalize | filecheck %s --check-prefix=CANONICAL
// RUN: tfg-opt %s -p 'apply-pdl{pdl_file="%S/Inputs/double_negation.mlir"},dce' | filecheck %s --check-prefix=PDL

!v = tensor<6xf32>
!m = tensor<2x3xf32>
!s = tensor<f32>

// Equal ops are merged, also with regions, and unused ones go. Random ones are never merged.
// CSE-LABEL: @merged
// CSE-NEXT: stablehlo.constant dense<"0x000080ff">
// CSE-NEXT: stablehlo.constant dense<
// CSE-NEXT: %[[MAX:.*]] = "stablehlo.reduce"
// CSE-NOT: stablehlo.reduce
// CSE-NOT: stablehlo.tanh
// CSE: "stablehlo.rng"
// CSE-NEXT: "stablehlo.rng"
// CSE-NEXT: func.return %[[MAX]], %[[MAX]],
func.func @merged(%x: !v) -> (!s, !s, !v, !v) {
  %low = stablehlo.constant dense<"0x000080ff"> : !s
  %same = stablehlo.constant dense<"0x000080ff"> : !s
  %shape = stablehlo.constant dense<6> : tensor<1xi64>
  %a = "stablehlo.reduce"(%x, %low) <{dimensions = array<i64: 0>}> ({
  ^bb0(%p: !s, %q: !s):
    %r = stablehlo.maximum %p, %q : !s
    stablehlo.return %r : !s
  }) : (!v, !s) -> !s
  %b = "stablehlo.reduce"(%x, %same) <{dimensions = array<i64: 0>}> ({
  ^bb0(%p: !s, %q: !s):
    %r = stablehlo.maximum %p, %q : !s
    stablehlo.return %r : !s
  }) : (!v, !s) -> !s
  %unused = stablehlo.tanh %x : !v
  %c = "stablehlo.rng"(%a, %b, %shape) <{rng_distribution = #stablehlo<rng_distribution NORMAL>}> : (!s, !s, tensor<1xi64>) -> !v
  %d = "stablehlo.rng"(%a, %b, %shape) <{rng_distribution = #stablehlo<rng_distribution NORMAL>}> : (!s, !s, tensor<1xi64>) -> !v
  func.return %a, %b, %c, %d : !s, !s, !v, !v
}

// Movements that cancel go. Two transposes that do not cancel become one.
// CANONICAL-LABEL: @movements
// CANONICAL-NEXT: %[[T:.*]] = "stablehlo.transpose"(%y) <{permutation = array<i64: 2, 0, 1>}>
// CANONICAL-NEXT: %[[B:.*]] = "stablehlo.broadcast_in_dim"(%x) <{broadcast_dimensions = array<i64: 2>}>
// CANONICAL-NEXT: func.return %x, %[[T]], %[[B]] :
func.func @movements(%x: !v, %y: tensor<1x2x3xf32>) -> (!v, tensor<3x1x2xf32>, tensor<4x2x6xf32>) {
  %m = stablehlo.reshape %x : (!v) -> !m
  %v = stablehlo.reshape %m : (!m) -> !v
  %same = stablehlo.convert %v : !v
  %t = "stablehlo.transpose"(%y) <{permutation = array<i64: 1, 2, 0>}> : (tensor<1x2x3xf32>) -> tensor<2x3x1xf32>
  %u = "stablehlo.transpose"(%t) <{permutation = array<i64: 1, 2, 0>}> : (tensor<2x3x1xf32>) -> tensor<3x1x2xf32>
  %a = "stablehlo.broadcast_in_dim"(%x) <{broadcast_dimensions = array<i64: 1>}> : (!v) -> tensor<2x6xf32>
  %b = "stablehlo.broadcast_in_dim"(%a) <{broadcast_dimensions = array<i64: 1, 2>}> : (tensor<2x6xf32>) -> tensor<4x2x6xf32>
  func.return %same, %u, %b : !v, tensor<3x1x2xf32>, tensor<4x2x6xf32>
}

// PDL-LABEL: @negations
// PDL-NEXT: func.return %x
func.func @negations(%x: !v) -> !v {
  %a = stablehlo.negate %x : !v
  %b = stablehlo.negate %a : !v
  func.return %b : !v
}
