from tillproof.cli.main import app

app(prog_name="tillproof")
