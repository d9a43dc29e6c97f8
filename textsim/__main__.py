from textsim.cli import main

main()
