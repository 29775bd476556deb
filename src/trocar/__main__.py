from trocar.cli import main

main()
