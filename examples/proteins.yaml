# Label-free proteomics of three cell populations, from MaxQuant. The data are not distributed with
# ordiflow. Put beside this file, from github.com/MonashBioinformaticsPlatform/LFQ-Analyst at commit 65a12a3:
#   proteins/proteinGroups.txt
#   proteins/exp_design_p10_0144.txt
title: Proteins of three CD34 cell populations

studies:
  proteins:
    # The LFQ intensities are read, without contaminants, reverse hits and site-only hits.
    table: {path: proteins/proteinGroups.txt, zero_is_missing: true}
    samples: proteins/exp_design_p10_0144.txt
    factors:
      condition: [CD34Neg, CD34Low, CD34High]
    design: {unit: false}
    clean:
      # The design leaves out the fifth replicates, and N1 is a failed run.
      - drop_unmatched: samples
      - drop_samples: [N1]
      # Retention-time standards, which were added to the samples.
      - drop_features: {id: {contains: iRT-}}
      - max_missing: 0.3
      - transform: [log2, median]
      # Weak proteins have the most gaps, and some are absent from one population. So gaps are filled in low.
      - impute: half_minimum
    distances:
      euclidean: {method: euclidean}
    ordinations:
      pca: {method: pca}
    tests:
      condition: {method: permanova, distance: euclidean, formula: condition}
      proteins: {method: per_feature, formula: condition}
    plot:
      color: condition
      feature_label: Gene names
