from fathomline_services.cli.app import main

main()
