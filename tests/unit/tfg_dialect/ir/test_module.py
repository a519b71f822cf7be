"""A module's index of its functions."""

from support.programs import function_calling

import tfg_dialect as tfg


def test_the_function_index_follows_the_module():
    module, function = tfg.new_module(), function_calling("Neg", None)
    module.body.block.add_op(function)
    function.sym_name = "renamed"
    assert list(tfg.functions_of(module)) == list(tfg.functions_of(module.clone())) == ["renamed"]
    module.body.block.erase_op(function)
    assert not tfg.functions_of(module)
