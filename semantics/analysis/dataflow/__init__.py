"""The dataflow framework: facts about values, followed through calls, branches and loops."""
