from omnitool.cli import main

main()
