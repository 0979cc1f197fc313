from uuid import uuid4

from tests.harness.people import Person, new_email


def test_bad_email_is_refused_before_anything_starts(tillproof, tmp_path):
    command = tillproof("admin", "create-org", "Acme", "--owner", "nobody")
    assert command.refusal(2).startswith("Error: owner: ")
    assert command.stdout == ""
    assert not (tmp_path / "tillproof").exists()


def test_unknown_plan_is_answered_with_the_real_ones(tillproof):
    command = tillproof("admin", "create-org", "Acme", "--owner", "a@example.com", "--plan", "gold")
    assert command.refusal(2) == "Error: plan: Choose one of free, pro, guard"
    assert command.stdout == ""


def test_login_link_makes_no_database_in_a_mistyped_folder(tillproof, tmp_path):
    typo = tmp_path / "typo"
    command = tillproof("admin", "login-link", uuid4(), "--email", "a@b.c", "--data-dir", typo)
    assert f"no data folder at {typo}" in command.refusal()
    assert not typo.exists()


def test_staff_are_added_and_removed_beside_a_running_service(tillproof, service):
    about = (new_email("staff"), "--data-dir", service.data_dir.path)
    link = tillproof("admin", "add-staff", *about).finished().stdout.strip()
    with Person(service.url) as staff:
        assert staff.get(link).status_code == 303
        assert staff.open("/admin").status_code == 200

        tillproof("admin", "remove-staff", *about).finished()

        assert staff.open("/admin").status_code == 404
