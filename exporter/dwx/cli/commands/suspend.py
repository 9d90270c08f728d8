from dwx.cli.stopping import make_command

command = make_command("suspend", "Free a Ray cluster's pods, and keep its definition.")
