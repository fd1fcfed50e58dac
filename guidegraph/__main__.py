from guidegraph.cli.main import main

main()
