# Train kohonen's parallel batch map. It takes the arguments and files of train.py, then the cores.
library(kohonen)

arguments <- commandArgs(trailingOnly = TRUE)
folder <- arguments[2]
numbers <- as.numeric(arguments[-(1:2)])
rows <- numbers[1]
cols <- numbers[2]

read <- function(name) {
  path <- file.path(folder, name)
  readBin(path, "double", file.size(path) / 8)
}
codes <- matrix(read("start.bin"), nrow = rows * cols, byrow = TRUE)
X <- matrix(read("data.bin"), ncol = ncol(codes), byrow = TRUE)

seconds <- system.time(
  map <- som(X, somgrid(cols, rows, "hexagonal", "gaussian"), rlen = numbers[3],
             radius = numbers[4:5], init = codes, mode = "pbatch", cores = numbers[6],
             keep.data = FALSE)
)[["elapsed"]]

writeLines(format(seconds), file.path(folder, "seconds.txt"))
writeBin(as.vector(t(map$codes[[1]])), file.path(folder, "codes.bin"))
