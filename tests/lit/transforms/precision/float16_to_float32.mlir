// RUN: tfg-opt %s --split-input-file --check -p 'tfg-float16-to-float32' | filecheck %s
// RUN: tfg-opt %s --split-input-file -p 'tfg-float16-to-float32' 2>&1 >/dev/null | filecheck %s --check-prefix=SAID
// RUN: tfg-opt %s --split-input-file --check -p 'tfg-float16-to-float32{interface=true}' | filecheck %s --check-prefix=ALL

// The inputs and outputs keep their types and names.
// CHECK-LABEL: producer = 101,
// CHECK-NEXT: = Placeholder name("x") {dtype = f16
// CHECK-NEXT: = Cast({{.*}}DstT = f32
// CHECK-NEXT: = Const name("c") {dtype = f32
// CHECK-NEXT: = Mul({{.*}}) name("out/float32") {T = f32}
// CHECK-NEXT: = Cast({{.*}}) name("out") {DstT = f16
// ALL-LABEL: producer = 101,
// ALL-NOT: f16
// ALL: = Mul({{.*}}) name("out") {T = f32}
!h = tensor<*xf16>
tfg.graph #tf_type.version<producer = 101, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f16, shape = #tf_type.shape<2>} : () -> (!h)
  %c, %c_ctl = Const name("c") {dtype = f16, value = dense<[0.5, 3.0]> : tensor<2xf16>} : () -> (!h)
  %out, %out_ctl = Mul(%x, %c) name("out") {T = f16} : (!h, !h) -> (!h)
}

// -----

// The Casts of mixed precision go, and a function changes with its call.
// CHECK-LABEL: producer = 102,
// CHECK-NOT: bf16
// CHECK: = Neg({{.*}}T = f32
!f = tensor<*xf32>
!g = tensor<*xbf16>
tfg.graph #tf_type.version<producer = 102, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (!f)
  %narrow, %narrow_ctl = Cast(%x) name("narrow") {SrcT = f32, DstT = bf16} : (!f) -> (!g)
  %call, %call_ctl = PartitionedCall(%narrow) name("call") {Tin = [bf16], Tout = [bf16], f = #tf_type.func<@negate, {}>} : (!g) -> (!g)
  %out, %out_ctl = Cast(%call) name("out") {SrcT = bf16, DstT = f32} : (!g) -> (!f)
}
tfg.func @negate(%a: !g {tfg.name = "a"}) -> (!g {tfg.name = "result0"}) {
  %n, %n_ctl = Neg(%a) name("n") {T = bf16} : (!g) -> (!g)
  return(%n) : !g
}

// -----

// A Bitcast goes on getting 16 bits.
// CHECK-LABEL: producer = 103,
// CHECK: = Abs({{.*}}T = f32
// CHECK-NEXT: = Cast({{.*}}DstT = f16
// CHECK-NEXT: = Bitcast({{.*}}T = f16
// SAID: node 'out' (Bitcast): it keeps its 16-bit floats, since it depends on the bits
!h = tensor<*xf16>
!s = tensor<*xi16>
tfg.graph #tf_type.version<producer = 103, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f16, shape = #tf_type.shape<2>} : () -> (!h)
  %size, %size_ctl = Abs(%x) name("size") {T = f16} : (!h) -> (!h)
  %out, %out_ctl = Bitcast(%size) name("out") {T = f16, type = i16} : (!h) -> (!s)
}

// -----

// A variable keeps the type that its checkpoint has.
// CHECK-LABEL: producer = 104,
// CHECK: = ReadVariableOp({{.*}}dtype = f16
// CHECK: = Square({{.*}}T = f32
// SAID: node 'read' (ReadVariableOp): {{.*}}; see tfg-freeze
!h = tensor<*xf16>
!r = tensor<*x!tf_type.resource>
tfg.graph #tf_type.version<producer = 104, min_consumer = 0> {
  %v, %v_ctl = VarHandleOp name("v") {dtype = f16, shape = #tf_type.shape<2>, shared_name = "v"} : () -> (!r)
  %read, %read_ctl = ReadVariableOp(%v) name("read") {dtype = f16} : (!r) -> (!h)
  %out, %out_ctl = Square(%read) name("out") {T = f16} : (!h) -> (!h)
}
