// RUN: tfg-opt %s --feeds x=2xf32,u:1,neg --fetches out,u -p tfg-feed-placeholders | filecheck %s
// RUN: tfg-opt %s --feeds x=2xf32,u:1,neg --fetches out,u -p 'tfg-feed-placeholders{keep-names=true},tfg-prune' \
// RUN:   | filecheck %s --check-prefix=KEEP
// RUN: tfg-opt %s -p tfg-feed-placeholders | filecheck %s --check-prefix=NONE
// RUN: not tfg-opt %s --feeds opaque -p tfg-feed-placeholders 2>&1 | filecheck %s --check-prefix=UNTYPED
// RUN: not tfg-opt %s --feeds x=2xi32 2>&1 | filecheck %s --check-prefix=MISTYPED

// CHECK: feeds = [{tensor = "aot_feed_0/x:0", dtype = f32, shape = #tf_type.shape<2>}, "aot_feed_1/u:0", "aot_feed_0/neg:0"]
// CHECK: Unique(%[[X:[^)]*]])
// CHECK: GatherNd(%[[NEG:.*]], %[[IDX:.*]]) [%ctl] name("out")
// CHECK: %[[NEG]], %{{.*}} = Placeholder name("aot_feed_0/neg") {dtype = f32, shape = #tf_type.shape<*>}
// CHECK-NEXT: %[[IDX]], %{{.*}} = Placeholder name("aot_feed_1/u") {dtype = i32
// CHECK-NEXT: %[[X]], %{{.*}} = Placeholder name("aot_feed_0/x") {dtype = f32, shape = #tf_type.shape<2>}

// KEEP: "u_1:0", "neg:0"]
// KEEP: Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>}
// KEEP-NEXT: Placeholder name("u_1")
// KEEP-NEXT: Unique
// KEEP-NEXT: Placeholder name("neg")
// KEEP-NEXT: GatherNd

// NONE-NOT: aot_feed
// NONE: name("opaque")
// NONE-NOT: aot_feed
// UNTYPED: the type of feed 'opaque' is not known
// MISTYPED: it is given as int32, but node 'x' (Placeholder) makes it float32
tfg.graph #tf_type.version<producer = 30, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %u:2, %c1 = Unique(%x) name("u") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>, tensor<*xi32>)
  %n, %c2 = Neg(%u#0) name("neg") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %o, %c3 = GatherNd(%n, %u#1) [%c0] name("out") {Tparams = f32, Tindices = i32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
  %c4 = Unknown name("opaque")
}
