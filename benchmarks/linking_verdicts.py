"""Whether a link is right, for SoMeSci mentions whose identity is no entry's homepage. These are model-labelled.

Each item is a name in lower case and the id of the first entry that it was linked to. The verdict compares that entry's
description with the mention's identity. The package that holds a program is right; a related product, such as a
database's client library, is wrong.
"""

_RIGHT = """
annovar>annovar arlequin>arlequin ascat>ascat asreml>asreml bionetgen>bionetgen biopython>biopython
bipartite>r-bipartite blast>blast blastn>blast blastp>blast brainstorm>brainstorm cellprofiler>cellprofiler
clustal_w>clustalw_biolib ggplot2>r-ggplot2
clustalw>clustalw_biolib crimap>cri-map cutadapt>cutadapt cytoscape>cytoscape dcgor>dcgor diyabc>diyabc fastqc>fastqc
freesurfer>freesurfer_suite garli>garli gatk>gatk gcc>gcc gdal>gdal gene_cluster>GeneCluster geneious>geneious
genepop>genepop glpk>glpk goseq>goseq gplots>r-gplots great>great gsea>gsea haploview>haploview
hi-corrector>hi-corrector i-tasser>i-tasser image-j>imagej image_j>imagej imagej>imagej imaris>imaris
interpro>interpro jags>jags jasp>jasp java>java logcombiner>beast mafco>mafco matlab>matlab matplotlib>matplotlib
mcode>mcode mdanalysis>mdanalysis mega>mega metal>metal mindboggle>mindboggle mrbayes>mrbayes mrmre>mrmre
muscle>muscle mutect>mutect netcdf>netcdf newbler>newbler numpy>numpy osirix>osirix pathvisio>pathvisio
pathvisiorpc>pathvisiorpc paup*>paup pedstats>pedstats perl>perl phase>phase phylobot>phylobot phylogibbs>phylogibbs
physicell>physicell plink>plink praat>praat pssalib>pssalib pymol>pymol python>Python qgis>qgis quanto>quanto
quin>quin r>r redcap>redcap rna-seqc>rna-seqc rocr>r-rocr rtsne>r-rtsne sailfish>sailfish saint>saint
samtools>samtools scikit-learn>scikit-learn scotti>scotti skyline>skyline slink>slink snpeff>snpeff spm>spm spss>spss
stata>stata tableau>tableau tanric>tanric tapas>tapas-neuro targetscan>targetscan tophat>tophat
trimmomatic>trimmomatic xcell>r-xcell xhmm>xhmm
"""
_WRONG = """
biomart>bioconductor-biomart bioportal>bioportal biotools>biotools bowtie>bowtie calib>calib delphi>delphi
dissect>dissect fiji>fiji fimo>fimo flash>flash flirt>flirt gtools>gtools ipa>ipa m-track>m-track magma>magma
magpie>magpie neuron>neuron openlab>open_lab opensim>opensim pivot>pivot reactome>reactome sas>sas stan>stan
tensorflow>tensorflow
"""
RIGHT, WRONG = set(_RIGHT.split()), set(_WRONG.split())
