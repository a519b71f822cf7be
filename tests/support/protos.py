"""Small messages for tests, from their text form."""

from google.protobuf import text_format

from tfg_dialect.proto.schemas import POOL, GraphDef

FLOAT = 'attr { key: "T" value { type: DT_FLOAT } }'


def message(text, message_class=GraphDef):
    return text_format.Parse(text, message_class(), descriptor_pool=POOL)


def placeholder(name):
    return f'node {{ name: "{name}" op: "Placeholder" attr {{ key: "dtype" value {{ type: DT_FLOAT }} }} }}'


def float_node(name, op, *inputs):
    return f'node {{ name: "{name}" op: "{op}" input: {list(inputs)} {FLOAT} }}'
