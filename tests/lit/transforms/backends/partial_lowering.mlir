// RUN: tfg-opt %s -p 'tfg-lower-to-stablehlo{ops=Neg}' -o %t.mlir
// RUN: filecheck %s --check-prefix=SOME < %t.mlir
// RUN: tfg-opt %t.mlir -p 'tfg-cse,tfg-lower-to-stablehlo{partial=true}' | filecheck %s --check-prefix=MOST
// RUN: tfg-opt %t.mlir -t pbtxt --verify-diagnostics | filecheck %s --check-prefix=GRAPH
// RUN: tfg-opt %s --check -p 'tfg-lower-to-stablehlo{partial=true}' 2>&1 >/dev/null | filecheck %s --check-prefix=CHECKED

// SOME: tfg.func @main
// SOME: stablehlo.negate
// SOME-NEXT: = Qr(
// SOME-NEXT: = Tanh(

// MOST: tfg.func @main
// MOST: stablehlo.negate
// MOST-NEXT: = Qr(
// MOST-NEXT: stablehlo.tanh

// GRAPH: function 'main' holds stablehlo.negate

// CHECKED: unchecked: the result of tfg-lower-to-stablehlo: the function is only partly lowered
// CHECKED: nothing was compared
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x2>} : () -> (!f)
  %n, %c1 = Neg(%x) name("n") {T = f32} : (!f) -> (!f)
  %qr:2, %c2 = Qr(%n) name("qr") {T = f32} : (!f) -> (!f, !f)
  %y, %c3 = Tanh(%qr#1) name("y") {T = f32} : (!f) -> (!f)
}
