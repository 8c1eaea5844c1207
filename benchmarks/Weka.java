// Usage: java -cp weka.jar Weka.java TRAIN_CSV
// Prints J48's minimum fit time in seconds, and its leaf count.
import java.io.File;
import weka.classifiers.trees.J48;
import weka.core.Instances;
import weka.core.converters.CSVLoader;

public class Weka {
  // The first runs warm up the JVM's JIT compiler.
  private static final int RUN_COUNT = 8;

  public static void main(String[] args) throws Exception {
    CSVLoader loader = new CSVLoader();
    loader.setSource(new File(args[0]));
    Instances dataset = loader.getDataSet();
    dataset.setClassIndex(dataset.numAttributes() - 1);

    J48 tree = new J48();
    double minSeconds = Double.MAX_VALUE;
    for (int run = 0; run < RUN_COUNT; run++) {
      long start = System.nanoTime();
      tree.buildClassifier(dataset);
      double seconds = (System.nanoTime() - start) / 1e9;
      minSeconds = Math.min(minSeconds, seconds);
    }
    System.out.println(minSeconds + " " + tree.measureNumLeaves());
  }
}
