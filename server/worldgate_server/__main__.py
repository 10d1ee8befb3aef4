from worldgate_server.cli import main

main()
