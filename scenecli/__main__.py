from scenecli.cli.main import main

main()
