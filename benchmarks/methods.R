# Usage: Rscript methods.R FOLDER TASK. Prints the seconds that the task took, and a value to compare.
suppressMessages(library(vegan))
arguments <- commandArgs(TRUE)
setwd(arguments[1])
set.seed(1)

task <- arguments[2]
samples <- read.delim("samples.tsv", row.names = 1, stringsAsFactors = TRUE)
counts <- if (task %in% c("lm", "limma")) {
  matrix(readBin("logs.bin", "double", file.size("logs.bin") / 8), nrow(samples))
} else {
  as.matrix(read.delim("table.tsv", row.names = 1))
}
if (task %in% c("selection", "partition")) {
  y <- decostand(counts, "hellinger")
  sets <- readLines("sets.txt")
  # Two processes pay only where a permutation takes some time.
  options(mc.cores = if (nrow(y) > 100) 2)
}
if (task == "limma") by_gene <- t(counts)

fit <- function(terms, conditions = NULL) {
  rda(reformulate(c(terms, sprintf("Condition(%s)", conditions)), "y", env = globalenv()), samples)
}

work <- function() {
  switch(task,
    avgdist = mean(avgdist(counts, min(rowSums(counts)), iterations = 100)),
    selection = {
      chosen <- ordiR2step(rda(y ~ 1, samples), formula(fit(sets)), permutations = 999, trace = FALSE)
      RsquareAdj(chosen)$adj.r.squared
    },
    partition = {
      do.call(varpart, c(list(y), lapply(sets, reformulate), list(data = samples)))
      anova(fit(sets))
      for (set in sets) anova(fit(set))
      sum(sapply(seq_along(sets), function(i) anova(fit(sets[i], sets[-i]))$F[1]))
    },
    lm = sum(sapply(1:200, function(i) coef(summary(lm(counts[, i] ~ arm, samples)))[2, 1])),
    limma = {
      moderated <- limma::eBayes(limma::lmFit(by_gene, model.matrix(~arm, samples)), trend = TRUE)
      sum(limma::topTable(moderated, 2, Inf, confint = TRUE, sort.by = "none")$logFC[1:200])
    }
  )
}

# As on our side: the best of up to five runs, as many as fit in three seconds.
times <- c()
while (length(times) < 5 && sum(times) < 3) times <- c(times, system.time(value <- work())[["elapsed"]])
cat(min(times), format(value, digits = 15), "\n")
