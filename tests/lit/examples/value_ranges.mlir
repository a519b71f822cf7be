// RUN: tfg-opt %s --load %examples/value_ranges.py -p value-ranges -o /dev/null | filecheck %s
// RUN: tfg-opt %s --load %examples/value_ranges.py -p tfg-functional-to-region,tfg-trim-functions,value-ranges -o /dev/null | filecheck %s --check-prefix=REGION

// A loop carries a gated state, which stays bounded, and a value that doubles, which does not.

// CHECK:      zero:0: (0.0, 0.0)
// CHECK-NEXT: one:0: (1.0, 1.0)
// CHECK-NEXT: loop:0: (-1, 1)
// CHECK-NEXT: scaled:0: (-1.0, 1.0)
// CHECK-NEXT: step/gate:0: (0, 1)
// CHECK-NEXT: step/cell:0: (-1, 1)
// CHECK-NEXT: step/state:0: (-1, 1)
// CHECK-NEXT: step/two:0: (2.0, 2.0)
// CHECK-NOT:  doubled

// REGION:      {{^}}state:0: (-1, 1)
// REGION-NEXT: two:0: (2.0, 2.0)
// REGION-NEXT: loop:0: (-1, 1)
// REGION-NEXT: scaled:0: (-1.0, 1.0)
!t = tensor<*xf32>
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32} : () -> (!t)
  %zero, %c1 = Const name("zero") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (!t)
  %one, %c2 = Const name("one") {dtype = f32, value = dense<1.0> : tensor<f32>} : () -> (!t)
  %loop:3, %c3 = While(%zero, %one, %x) name("loop") {T = [f32, f32, f32], cond = #tf_type.func<@more, {}>, body = #tf_type.func<@step, {}>} : (!t, !t, !t) -> (!t, !t, !t)
  %scaled, %c4 = Mul(%loop#0, %one) name("scaled") {T = f32} : (!t, !t) -> (!t)
}
tfg.func @more(%h: !t {tfg.name = "h"}, %g: !t {tfg.name = "g"}, %x: !t {tfg.name = "x"}) -> (tensor<*xi1> {tfg.name = "r"}) {
  %less, %c0 = Less(%g, %x) name("less") {T = f32} : (!t, !t) -> (tensor<*xi1>)
  return(%less) : tensor<*xi1>
}
tfg.func @step(%h: !t {tfg.name = "h"}, %g: !t {tfg.name = "g"}, %x: !t {tfg.name = "x"}) -> (!t {tfg.name = "h1"}, !t {tfg.name = "g1"}, !t {tfg.name = "x1"}) {
  %gate, %c0 = Sigmoid(%h) name("gate") {T = f32} : (!t) -> (!t)
  %cell, %c1 = Tanh(%x) name("cell") {T = f32} : (!t) -> (!t)
  %state, %c2 = Mul(%gate, %cell) name("state") {T = f32} : (!t, !t) -> (!t)
  %two, %c3 = Const name("two") {dtype = f32, value = dense<2.0> : tensor<f32>} : () -> (!t)
  %doubled, %c4 = Mul(%g, %two) name("doubled") {T = f32} : (!t, !t) -> (!t)
  return(%state, %doubled, %x) : !t, !t, !t
}
