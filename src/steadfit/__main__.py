from steadfit.cli.app import main

main()
