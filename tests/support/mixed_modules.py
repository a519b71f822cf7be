"""Modules in which ops of other dialects stand among the nodes."""

T, U = "tensor<2xf32>", "tensor<*xf32>"
GRAPH = "tfg.graph #tf_type.version<producer = 2474, min_consumer = 0>"
X = f'%x, %x_done = Placeholder name("x") {{dtype = f32, shape = #tf_type.shape<2>}} : () -> ({T})'
P = '%p, %p_done = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (tensor<i1>)'


def function(name, body):
    """`body` makes `%r` from `%a`."""
    return f"""
        tfg.func @{name}(%a: {T} {{tfg.name = "a"}}) -> ({T} {{tfg.name = "r"}}) {{
          {body}
          return(%r) : {T}
        }}"""


def neg(result, operand, type_=T, prefix=""):
    return f'%{result}, %{result}_done = {prefix}Neg(%{operand}) name("{result}") {{T = f32}} : ({type_}) -> ({type_})'


MIXED = {
    # The values are used before they are defined, and have the names that the printer gives to nodes.
    "unordered": f"""{GRAPH} {{
          {neg("out", "ctl")}
          %ctl = arith.addf %Neg, %Placeholder : {T}
          %Neg = unrealized_conversion_cast %n : {U} to {T}
          %n, %n_done = Neg(%x) name("n") {{T = f32}} : ({T}) -> ({U})
          %Placeholder = arith.constant dense<1.0> : {T}
          {X}
        }}""",
    "last": f"""{GRAPH} {{
          {X}
          %n, %n_done = Neg(%x) name("n") {{T = f32}} : ({T}) -> ({U})
          "test.op"(%n, %n_done) : ({U}, !tf_type.control) -> ()
          %k, %k_done = Const name("k") {{dtype = f32, value = dense<2.0> : {T}}} : () -> ({T})
          %sum = arith.addf %k, %x : {T}
        }}""",
    "captures": f"""{GRAPH} {{
          {X}
          {neg("n", "x")}
          %true = arith.constant true
          %chosen = scf.if %true -> ({T}) {{
            %in, %in_done = tfg.called(%n) name("in") : ({T}) -> ({T})
            scf.yield %in : {T}
          }} else {{
            scf.yield %x : {T}
          }}
          {neg("out", "chosen")}
        }}{function("called", neg("r", "a"))}""",
    "calls": f"""{GRAPH} {{
          {X}
          %y, %y_done = f(%x) [%x_done] name("y") : ({T}) -> ({T})
          %z, %z_done = f(%y) [%y_done] name("z") : ({T}) -> ({T})
          %out, %out_done = Identity(%z) [%z_done] name("out") {{T = f32}} : ({T}) -> ({T})
        }}{
        function(
            "f",
            f'''%one = arith.constant dense<1.0> : {T}
          "test.op"(%a) : ({T}) -> ()
          %r = arith.addf %a, %one : {T}''',
        )
    }""",
    "regions": f"""{GRAPH} {{
          {X}
          {P}
          %twice = arith.addf %x, %x : {T}
          %out, %out_done = IfRegion %p then {{
            %product = arith.mulf %twice, %x : {T}
            yield(%product) : {T}
          }} else {{
            {neg("n", "twice")}
            yield(%n) : {T}
          }} {{_mlir_name = "out"}} : (tensor<i1>) -> {T}
        }}""",
    "loop": f"""{GRAPH} {{
          {X}
          {P}
          %out, %out_done = WhileRegion(%x) {{
          ^bb0(%a: {T}, %a_done: !tf_type.control):
            condition %p : tensor<i1> (%a) : {T}
          }} do {{
          ^bb0(%b: {T}, %b_done: !tf_type.control):
            %one = arith.constant dense<1.0> : {T}
            %next = arith.addf %b, %one : {T}
            yield(%next) : {T}
          }} {{_mlir_name = "out", parallel_iterations = 10 : i64}} : ({T}) -> {T}
        }}""",
    "generic": f"""{GRAPH} {{
          {X}
          %out, %out_done = g(%x) name("out") {{T = f32}} : ({T}) -> ({T})
        }}
        tfg.func generic @g(%a: !tf_type.tensor {{tfg.name = "a", tfg.type_attr = "T"}})
            -> (!tf_type.tensor {{tfg.name = "r", tfg.type_attr = "T"}})
            attributes {{tfg.func_attrs = {{T = {{function_type = "type"}}}}}} {{
          %r = "test.op"(%a) : (!tf_type.tensor) -> !tf_type.tensor
          return(%r) : !tf_type.tensor
        }}""",
    "beside": f"""
        func.func @main(%a: {T} {{tfg.name = "a", tfg.default = dense<1.0> : {T}}}) -> {T} {{
          "test.op"() {{callee = @called}} : () -> ()
          return %a : {T}
        }}
        {GRAPH} {{
          {X}
          {neg("out", "x")}
        }}{function("called", neg("r", "a"))}""",
}
