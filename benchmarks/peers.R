# Usage: Rscript peers.R FOLDER TASK. Prints the seconds that the task took, and a value to compare.
suppressMessages(library(vegan))
arguments <- commandArgs(TRUE)
setwd(arguments[1])
set.seed(1)

read_counts <- function() as.matrix(read.delim("table.tsv", row.names = 1))
samples <- read.delim("samples.tsv", row.names = 1, stringsAsFactors = TRUE)
best_nmds <- function(d) metaMDS(d, try = 20, trymax = 20, trace = 0, parallel = 2)$stress
three_terms <- function(d) adonis2(d ~ group + ph + moisture, samples, by = "margin", parallel = 2)$F[1]

task <- arguments[2]
if (task != "whole") counts <- read_counts()
if (task %in% c("nmds", "permanova")) bray <- vegdist(counts)
if (task == "rda") hellinger <- decostand(counts, "hellinger")

seconds <- system.time(value <- switch(task,
  ca = eigenvals(cca(counts))[[1]],
  nmds = best_nmds(bray),
  permanova = three_terms(bray),
  rda = anova(rda(hellinger ~ group + ph + moisture, samples), parallel = 2)$F[1],
  whole = {
    counts <- read_counts()
    bray <- vegdist(counts)
    write.table(as.matrix(bray), "r-distances.tsv", sep = "\t")
    write.table(cmdscale(bray, 10), "r-pcoa.tsv", sep = "\t")
    write.table(scores(cca(counts), 1:10, "sites"), "r-ca.tsv", sep = "\t")
    best_nmds(bray)
    three_terms(bray)
  },
  mean(vegdist(counts, task))
))[["elapsed"]]
cat(seconds, format(value, digits = 15), "\n")
