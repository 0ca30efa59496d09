# The example project. data/README.md credits the data; docs/config.md explains every key.
title: The ordiflow examples
seed: 1
primer: true

studies:
  students:
    title: Marks of 104 students in nine subjects
    table: data/deug/table.tsv
    samples: data/deug/samples.tsv
    factors:
      grade: [D, C-, B-, B, A, A+]
    ordinations:
      pca: {method: pca, scale: true}
    tests:
      grade: {method: envfit, ordination: pca, formula: grade}
    plot: {color: grade, palette: viridis, scaling: 2}

  rnaseq:
    title: Highly expressed genes of kidney and liver
    table: data/marioni/table.tsv.gz
    samples: data/marioni/samples.tsv
    clean:
      - min_count: {above: 1000, in_samples: 2}
    ordinations:
      ca: {method: ca}
    plot:
      color: tissue
      shape: run
      highlight:
        ENSG00000163399: ATP1A1
        ENSG00000118785: SPP1
        ENSG00000172482: AGXT
        ENSG00000055957: ITIH1

  tissues:
    title: Expression of 22,283 probes in bladder tissue
    table: {path: data/bladder/table.tsv.gz, kind: measurements}
    samples: data/bladder/samples.tsv
    design: {unit: false}
    distances:
      euclidean: {method: euclidean}
    ordinations:
      by_gene: {method: pca, center: features}
      by_sample: {method: pca, center: samples}
      uncentred: {method: pca, center: none}
    tests:
      cancer: {method: permanova, distance: euclidean, formula: cancer + batch}
    clusterings:
      ward: {method: ward, distance: euclidean}
    plot:
      color: [cancer, outcome, batch]

  microbiome:
    title: Microbial communities of nine environments
    table: data/globalpatterns/table.tsv.gz
    samples: data/globalpatterns/samples.tsv
    features: data/globalpatterns/features.tsv.gz
    tree: data/globalpatterns/tree.nwk.gz
    derive:
      human: {from: SampleType, in: [Feces, Mock, Skin, Tongue]}
    clean:  # empty taxa always go first
      - top_features: 200
      - top_groups: {by: Phylum, n: 5}
    distances:
      unifrac: {method: unifrac_weighted_normalized}
      jaccard: {method: jaccard_quantitative}
    measures:  # the mean of 100 draws of 5,000 reads, since depth varies 300-fold
      shannon: {method: shannon, rarefy: {depth: 5000, times: 100}}
    ordinations:
      unifrac: {method: pcoa, distance: unifrac}
      jaccard: {method: pcoa, distance: jaccard}
    tests:
      environment: {method: permanova, distance: unifrac, formula: SampleType}
      diversity: {method: anova, response: shannon, formula: SampleType}
      taxa: {method: per_feature, transform: clr, formula: SampleType}
    clusterings:
      ward: {method: ward, distance: jaccard}
    plot:
      color: SampleType
      shape: human
      feature_label: Genus

  meadows:
    title: Plants of twenty dune meadows
    table: data/dune/table.tsv
    samples: data/dune/samples.tsv
    design: {unit: false}
    distances:
      bray: {method: bray}
    ordinations:
      nmds: {method: nmds, distance: bray}
      dca: {method: dca}
      rda: {method: rda, transform: hellinger, formula: A1 + Management}
      cca: {method: cca, formula: A1 + Management}
    tests:
      management: {method: permanova, distance: bray, formula: Management + A1, pairwise: true}
      soil: {method: envfit, ordination: nmds, formula: A1 + Moisture}
      model: {method: constraints, ordination: rda}
    clusterings:
      upgma: {method: average, distance: bray, k: 4}
    plot:
      color: [Management, Moisture]
    figures:  # for a paper; docs/figures.md has a gallery
      triplot:
        width: 85
        panels:
          - {ordination: rda, color: upgma, labels: true, features: 6, annotate: model}

  river:
    title: Fish along the river Doubs
    table: data/doubs/table.tsv  # site 8 has no fish, and is dropped
    samples: data/doubs/samples.tsv
    space: {x: x, y: y}
    distances:
      hellinger: {method: hellinger}
      geographic: {method: geographic}
    ordinations:
      rda:
        method: rda
        transform: hellinger
        formula: alt + slo + flo + pH + har + pho + nit + amm + oxy + bdo
        select: forward
    tests:
      shares: {method: partition, transform: hellinger, sets: {habitat: alt + oxy + bdo, space: x + y}}
      indicators: {method: indval, formula: ward}
    clusterings:
      ward: {method: ward, distance: hellinger, k: 4}
    plot: {color: ward, labels: true}
    figures:
      triplot:
        width: 85
        panels:
          - {ordination: rda, features: 8}
      zones:
        panels:
          - {map: ward}
          - {test: indicators}
          - {distance: hellinger, figure: decay}
          - {test: shares}

  ditches:
    title: Invertebrates of twelve ditches dosed with an insecticide
    table: data/pyrifos/table.tsv
    samples: data/pyrifos/samples.tsv
    factors:
      dose: [0, 0.1, 0.9, 6, 44]
      week: [w-4, w-1, w0.1, w1, w2, w4, w8, w12, w15, w19, w24]
    design: {unit: ditch}  # each ditch got one dose, and was sampled eleven times
    distances:
      bray: {method: bray}
    ordinations:
      curves: {method: prc, treatment: dose, time: week}  # against the first dose
      pcoa: {method: pcoa, distance: bray}
    tests:
      dose: {method: permanova, distance: bray, formula: dose * week}
    plot:
      color: [dose, week]
      palette: viridis
      path: {by: ditch, order: week}
