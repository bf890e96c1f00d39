from fundus_core.cli.main import main

main()
