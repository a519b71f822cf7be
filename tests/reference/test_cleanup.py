def test_the_command_keeps_results(reference, traps):
    interface = ["--feeds", "{feeds}", "--fetches", "{fetches}", "--targets", "{targets}"]
    passes = "tfg-toposort,tfg-cse,tfg-prune"
    reference.assert_traps_pass(traps, passes)
    reference.assert_command_passes_traps(
        traps, "tfg-opt", "{input}", "-p", passes, *interface, "-o", "{output}"
    )


def test_default_attribute_passes_keep_results(reference, traps):
    reference.assert_traps_pass(traps, "tfg-add-default-attrs")
    reference.assert_traps_pass(traps, "tfg-strip-default-attrs")
