import java.io.File;
import java.io.FileOutputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.MiniYARNCluster;

/** Runs HDFS and YARN on loopback, and writes their addresses to DIRECTORY/conf/core-site.xml. */
public class MiniCluster {
  public static void main(String[] arguments) throws Exception {
    File directory = new File(arguments[0]);
    System.setProperty("test.build.data", directory.getPath());
    Configuration conf = new YarnConfiguration();
    for (String server : new String[] {"resourcemanager", "nodemanager"}) {
      conf.set("yarn." + server + ".hostname", "localhost");
      conf.set("yarn." + server + ".bind-host", "127.0.0.1");
    }
    conf.set("yarn.minicluster.yarn.nodemanager.resource.memory-mb", "16384");
    conf.set("yarn.scheduler.capacity.maximum-am-resource-percent", "1");
    conf.set("yarn.scheduler.capacity.root.queues", "default");
    conf.set("yarn.scheduler.capacity.root.default.capacity", "100");
    conf.set("yarn.nodemanager.disk-health-checker.enable", "false");
    conf.set("yarn.nodemanager.vmem-check-enabled", "false");
    // As on a real cluster, YARN kills a container whose processes exceed their memory limit.
    conf.set("yarn.minicluster.control-resource-monitoring", "true");
    conf.set("yarn.nodemanager.pmem-check-enabled", "true");

    MiniDFSCluster hdfs = new MiniDFSCluster.Builder(conf).build();
    conf.set("fs.defaultFS", hdfs.getURI().toString());
    MiniYARNCluster yarn = new MiniYARNCluster("yarn", 1, 1, 1);
    yarn.init(conf);
    yarn.start();
    if (!yarn.waitForNodeManagersToConnect(60_000)) {
      throw new IllegalStateException("The node manager did not connect");
    }

    Configuration site = new Configuration(false);
    for (String key :
        new String[] {
          "fs.defaultFS",
          YarnConfiguration.RM_ADDRESS,
          YarnConfiguration.RM_SCHEDULER_ADDRESS,
          YarnConfiguration.RM_WEBAPP_ADDRESS
        }) {
      site.set(key, yarn.getConfig().get(key));
    }
    site.set("dfs.replication", "1");
    new File(directory, "conf").mkdirs();
    for (String name : new String[] {"core-site.xml", "yarn-site.xml"}) {
      try (FileOutputStream file = new FileOutputStream(new File(directory, "conf/" + name))) {
        site.writeXml(file);
      }
    }
    System.out.println("ready at " + hdfs.getURI());
    Thread.currentThread().join();
  }
}
