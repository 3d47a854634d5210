# Usage: Rscript medoids_and_diana.R ROWS.csv K LABELS.csv. Prints each method's CPU seconds.
library(cluster)
arguments <- commandArgs(trailingOnly = TRUE)
X <- as.matrix(read.csv(arguments[1], header = FALSE))
k <- as.integer(arguments[2])
fits <- list(
  pam = function() pam(X, k, cluster.only = TRUE),
  pam_faster = function() pam(X, k, cluster.only = TRUE, variant = "faster"),
  pam_f_3 = function() pam(X, k, cluster.only = TRUE, variant = "f_3"),
  diana = function() cutree(as.hclust(diana(X, keep.diss = FALSE)), k)
)
labels <- list()
for (name in names(fits)) {
  time <- system.time(labels[[name]] <- fits[[name]]())
  cat(name, time[["user.self"]] + time[["sys.self"]], "\n")
}
write.csv(as.data.frame(labels), arguments[3], row.names = FALSE)
