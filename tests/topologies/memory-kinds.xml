<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
  <object type="Machine" os_index="0" cpuset="0x0000003f" complete_cpuset="0x0000003f" nodeset="0x0000007f" complete_nodeset="0x0000007f" allowed_cpuset="0x0000003f" allowed_nodeset="0x0000007f">
    <object type="NUMANode" os_index="6" cpuset="0x0000003f" complete_cpuset="0x0000003f" nodeset="0x00000040" complete_nodeset="0x00000040" local_memory="2147483648"/>
    <object type="Package" os_index="0" cpuset="0x00000003" complete_cpuset="0x00000003" nodeset="0x00000069" complete_nodeset="0x00000069">
      <object type="NUMANode" os_index="0" cpuset="0x00000003" complete_cpuset="0x00000003" nodeset="0x00000001" complete_nodeset="0x00000001" local_memory="1073741824"/>
      <object type="NUMANode" os_index="3" subtype="HBM" cpuset="0x00000003" complete_cpuset="0x00000003" nodeset="0x00000008" complete_nodeset="0x00000008" local_memory="268435456"/>
      <object type="NUMANode" os_index="5" subtype="GPUMemory" cpuset="0x00000003" complete_cpuset="0x00000003" nodeset="0x00000020" complete_nodeset="0x00000020" local_memory="536870912"/>
      <object type="Core" os_index="0" cpuset="0x00000001" complete_cpuset="0x00000001" nodeset="0x00000069" complete_nodeset="0x00000069">
        <object type="PU" os_index="0" cpuset="0x00000001" complete_cpuset="0x00000001" nodeset="0x00000069" complete_nodeset="0x00000069"/>
      </object>
      <object type="Core" os_index="1" cpuset="0x00000002" complete_cpuset="0x00000002" nodeset="0x00000069" complete_nodeset="0x00000069">
        <object type="PU" os_index="1" cpuset="0x00000002" complete_cpuset="0x00000002" nodeset="0x00000069" complete_nodeset="0x00000069"/>
      </object>
    </object>
    <object type="Package" os_index="1" cpuset="0x0000003c" complete_cpuset="0x0000003c" nodeset="0x00000056" complete_nodeset="0x00000056">
      <object type="Die" os_index="0" cpuset="0x0000000c" complete_cpuset="0x0000000c" nodeset="0x00000052" complete_nodeset="0x00000052">
        <object type="NUMANode" os_index="1" cpuset="0x0000000c" complete_cpuset="0x0000000c" nodeset="0x00000002" complete_nodeset="0x00000002" local_memory="1073741824"/>
        <object type="NUMANode" os_index="4" subtype="HBM" cpuset="0x0000000c" complete_cpuset="0x0000000c" nodeset="0x00000010" complete_nodeset="0x00000010" local_memory="268435456"/>
        <object type="Core" os_index="0" cpuset="0x00000004" complete_cpuset="0x00000004" nodeset="0x00000052" complete_nodeset="0x00000052">
          <object type="PU" os_index="2" cpuset="0x00000004" complete_cpuset="0x00000004" nodeset="0x00000052" complete_nodeset="0x00000052"/>
        </object>
        <object type="Core" os_index="1" cpuset="0x00000008" complete_cpuset="0x00000008" nodeset="0x00000052" complete_nodeset="0x00000052">
          <object type="PU" os_index="3" cpuset="0x00000008" complete_cpuset="0x00000008" nodeset="0x00000052" complete_nodeset="0x00000052"/>
        </object>
      </object>
      <object type="Die" os_index="1" cpuset="0x00000030" complete_cpuset="0x00000030" nodeset="0x00000044" complete_nodeset="0x00000044">
        <object type="NUMANode" os_index="2" cpuset="0x00000030" complete_cpuset="0x00000030" nodeset="0x00000004" complete_nodeset="0x00000004" local_memory="0"/>
        <object type="Core" os_index="2" cpuset="0x00000010" complete_cpuset="0x00000010" nodeset="0x00000044" complete_nodeset="0x00000044">
          <object type="PU" os_index="4" cpuset="0x00000010" complete_cpuset="0x00000010" nodeset="0x00000044" complete_nodeset="0x00000044"/>
        </object>
        <object type="Core" os_index="3" cpuset="0x00000020" complete_cpuset="0x00000020" nodeset="0x00000044" complete_nodeset="0x00000044">
          <object type="PU" os_index="5" cpuset="0x00000020" complete_cpuset="0x00000020" nodeset="0x00000044" complete_nodeset="0x00000044"/>
        </object>
      </object>
    </object>
  </object>
</topology>
