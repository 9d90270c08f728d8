from dwx.cli.stopping import make_command

command = make_command("resume", "Start a suspended Ray cluster again.")
