"""NetCDF and tables as files, and the times that they hold."""
