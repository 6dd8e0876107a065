import ast

from hypothesis import given, strategies as st

from worthit.flows.deploy.literals import literal

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda parts: st.lists(parts) | st.dictionaries(st.text(), parts),
    max_leaves=8,
)


@given(VALUES)
def test_a_value_reads_back_as_itself(value):
    assert ast.literal_eval(literal(value)) == value
