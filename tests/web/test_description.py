"""The API against its own OpenAPI description."""

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis.specs.openapi.checks import positive_data_acceptance

# Random ids and words find nothing, and an empty answer would say little about the description.
KNOWN = {"q": "배송 김치", "id": "review-002", "highlight": True, "explain": True, "where": []}


@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode))
def test_answers_are_as_described(index, serve, token, mode):
    # With a token, a request whose only fault is to lack it would be mended by the header below.
    address = serve(index, token=token, writable=True) if mode.is_positive else serve(index)
    schema = schemathesis.openapi.from_url(f"{address}/openapi.json")
    operations, answered = [each.ok() for each in schema.get_all_operations()], set()
    wanted = 200 if mode.is_positive else 422
    assert len(operations) == 17

    def check(case):
        if len(ascii(case.query)) > 20_000:
            return  # uvicorn itself refuses an address of over 64 KiB, in plain text
        if len(ascii(case.body)) > 1_000_000:
            return  # the guard may answer 413, which schemathesis does not count as a refusal
        # Whether a field exists or an id is known is beyond a schema, so some valid requests get a 400.
        headers = {"Authorization": f"Bearer {token}"}
        if case.call_and_validate(headers=headers, excluded_checks=[positive_data_acceptance]).status_code == wanted:
            answered.add(case.operation.label)

    @settings(max_examples=15, phases=[Phase.generate])
    @given(data=st.data())
    def explore(operation, data):
        check(data.draw(operation.as_strategy(generation_mode=mode)))

    for operation in operations:
        if mode.is_positive:
            if query := {each.name: KNOWN[each.name] for each in operation.query if each.name in KNOWN}:
                check(operation.Case(query=query))
            explore(operation)
        elif operation.query or operation.body:
            explore(operation)
    never_wrong = {"GET /api/info", "GET /api/synonyms"}
    read_only = {"POST /api/documents", "DELETE /api/documents", "PUT /api/synonyms"}
    assert {each.label for each in operations} - answered <= (set() if mode.is_positive else never_wrong | read_only)
