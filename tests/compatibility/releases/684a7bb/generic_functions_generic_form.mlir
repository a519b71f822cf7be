"builtin.module"() ({
  "tfg.graph"() <{version = #tf_type.version<producer = 2474, min_consumer = 0>}> ({
    %0, %1 = "tfg.Placeholder"() {_mlir_name = "x", dtype = f32} : () -> (tensor<*xf32>, !tf_type.control)
    %2, %3 = "tfg.twice"(%0) {_mlir_name = "y"} : (tensor<*xf32>) -> (tensor<*xf32>, !tf_type.control)
  }) : () -> ()
  "tfg.func"() <{sym_name = "twice", arg_attrs = [{tfg.name = "a"}, {}], function_type = (tensor<*xf32>, !tf_type.control) -> tensor<*xf32>, res_attrs = [{tfg.name = "r"}]}> ({
  ^bb0(%a: tensor<*xf32>, %a.ctl: !tf_type.control):
    %0, %1 = "tfg.negate"(%a) {_mlir_name = "first", T = f32} : (tensor<*xf32>) -> (tensor<*xf32>, !tf_type.control)
    %2, %3 = "tfg.negate"(%0) {_mlir_name = "second", T = f32} : (tensor<*xf32>) -> (tensor<*xf32>, !tf_type.control)
    "tfg.return"(%2) <{control_ret_attrs = []}> : (tensor<*xf32>) -> ()
  }) : () -> ()
  "tfg.func"() <{sym_name = "negate", arg_attrs = [{tfg.name = "a", tfg.type_attr = "T"}, {}], function_type = (!tf_type.tensor, !tf_type.control) -> !tf_type.tensor, res_attrs = [{tfg.name = "r", tfg.type_attr = "T"}], generic}> ({
  ^bb0(%a: !tf_type.tensor, %a.ctl: !tf_type.control):
    %0, %1 = "tfg.Neg"(%a) {_mlir_name = "n", T = #tf_type.placeholder<"T">} : (!tf_type.tensor) -> (!tf_type.tensor, !tf_type.control)
    %2 = "tfg.get_result"(%0) <{name = "y", number = 0 : i32}> : (!tf_type.tensor) -> !tf_type.tensor
    "tfg.return"(%2) <{control_ret_attrs = []}> : (!tf_type.tensor) -> ()
  }) {tfg.func_attrs = {T = {function_type = "type"}}} : () -> ()
}) : () -> ()
