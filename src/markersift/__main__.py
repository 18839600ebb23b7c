from markersift.cli import main

main()
