from dwx.cli import main

main(prog_name="dwx")
