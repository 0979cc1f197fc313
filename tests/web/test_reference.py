from tests.harness.people import words


def test_the_reference_names_the_media_type_of_a_body_that_is_not_json(person):
    page = words(person().get("/docs").raise_for_status())
    assert "Body application/octet-stream" in page
    assert "text/csv or application/yaml" in page
